// The offline report: the plans that the page was written with, and what their model learned.

const { report, tiles } = JSON.parse($("#content").textContent);

function showLearned() {
  if ($("#habits")) showHabits(report.learned.habits, $("#depot").value);
  if ($("#losses")) showLosses(report.learned.losses, $("#depot").value);
}

new PlanView(tiles, { onFilter: showLearned }).show(report);
new ResizeObserver(showLearned).observe(document.body);
