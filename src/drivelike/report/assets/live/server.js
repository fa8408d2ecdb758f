// Files to and from the server.

/** As the server takes it; nothing for a file field that was left empty. */
function upload(file) {
  if (!file?.name) return undefined;
  return new Promise((resolve, reject) => {
    Object.assign(new FileReader(), {
      onload: ({ target }) => resolve({ name: file.name, content: target.result.split(",")[1] ?? "" }),
      onerror: () => reject(new Error(`${file.name} cannot be read. If it has changed since you chose it, choose it again.`)),
    }).readAsDataURL(new Blob([file]));
  });
}

const fileOf = async (step, suffix, name) => new File([await inflated(step.files[suffix]).blob()], name + suffix);

function save(file) {
  const link = element("a", { href: URL.createObjectURL(file), download: file.name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Throws an error whose message is for the user. A browser repeats a token that it asked for by itself. */
async function requestStep(request) {
  const token = new URLSearchParams(location.search).get("api_key");
  const response = await fetch(new URL("page/step", location.origin + location.pathname), {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(request),
  }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  throw new Error(answer?.error ?? "The server does not answer. Is drivelike serve still running? Your plan is as it was.");
}
