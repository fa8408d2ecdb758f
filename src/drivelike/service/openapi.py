"""The calls in OpenAPI, from the very types that their bodies are checked against."""

from typing import Any

import msgspec
from litestar import get

from drivelike.service.calls import CALLS
from drivelike.service.failures import Failure


@get("/openapi.json")
async def openapi() -> dict[str, Any]:
    kinds = list(dict.fromkeys([Failure, *(kind for call in CALLS for kind in call.opt.values())]))
    references, schemas = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    bodies = {
        kind: {"description": kind.__name__, "content": {"application/json": {"schema": reference}}}
        for kind, reference in zip(kinds, references, strict=True)
    }
    paths = {}
    for call in CALLS:
        responses = {"200": bodies[call.opt["answers"]], "default": bodies[Failure]}
        operation: dict[str, Any] = {"summary": call.fn.__doc__, "responses": responses}
        if takes := call.opt.get("takes"):
            operation["requestBody"] = bodies[takes] | {"required": True}
        first, *others = sorted(call.paths)
        (method,) = map(str.lower, call.http_methods)
        paths[first] = {method: operation | {"operationId": call.handler_name}}
        paths |= {path: {method: operation} for path in others}
    return {
        "openapi": "3.1.0",
        "info": {"title": "drivelike", "version": "1"},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}, {}],
    }
