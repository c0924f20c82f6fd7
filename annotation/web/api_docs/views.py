"""The OpenAPI schema as a page, with no script."""

from collections.abc import Mapping
from functools import cache
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe


@require_safe
def api_page(request: HttpRequest) -> HttpResponse:
    return render(request, "api_docs/page.html", _described())


@cache
def _described() -> dict[str, Any]:
    from drf_spectacular.generators import SchemaGenerator

    schema = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    operations = [
        {
            "id": operation["operationId"],
            "route": f"{method.upper()} {route}",
            "description": operation.get("description", ""),
            "fields": [_field(p["name"], p["schema"] | p, p.get("required")) for p in operation.get("parameters", ())],
            "body": _content(operation.get("requestBody", {})),
            "replies": [
                (status, reply["description"] or HTTPStatus(int(status)).phrase, _content(reply))
                for status, reply in sorted(operation["responses"].items())
            ],
        }
        for route, methods in schema["paths"].items()
        for method, operation in methods.items()
    ]
    shapes = [
        (
            name,
            shape.get("enum"),
            [_field(n, f, n in shape.get("required", ())) for n, f in shape.get("properties", {}).items()],
        )
        for name, shape in schema["components"]["schemas"].items()
    ]
    return {"operations": operations, "shapes": shapes}


def _field(name: str, schema: Mapping[str, Any], is_required: object) -> dict[str, Any]:
    return {"name": name, "type": _type(schema), "is_required": is_required, "help": schema.get("description", "")}


def _content(part: Mapping[str, Any]) -> dict[str, Any] | None:
    return next((_type(content["schema"]) for content in part.get("content", {}).values()), None)


def _type(schema: Mapping[str, Any]) -> dict[str, Any]:
    if schema.get("type") == "array":
        return _type(schema["items"]) | {"is_list": True}
    reference = next(iter(schema.get("allOf") or schema.get("oneOf") or [schema])).get("$ref", "")
    name = (
        "file" if schema.get("format") == "binary" else " | ".join(schema.get("enum", ())) or schema.get("type", "any")
    )
    return {"name": reference.rpartition("/")[2] or name, "is_shape": bool(reference)}
