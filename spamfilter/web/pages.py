"""The console and the API reference. Both are static files that call the API like any client."""

from flask import Blueprint, Response, json

from spamfilter.web import openapi

pages = Blueprint("pages", __name__, static_folder="static")

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy to vouch for a string, the browser refuses to parse any as markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)


@pages.get("/")
def console() -> Response:
    return pages.send_static_file("console.html")


@pages.get("/docs")
def reference() -> Response:
    return pages.send_static_file("reference.html")


@pages.get("/openapi.json")
def description() -> Response:
    return Response(json.dumps(openapi.document(), sort_keys=False), mimetype="application/json")


@pages.after_request
def protect(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = "; ".join(_POLICY)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["X-Frame-Options"] = "DENY"
    response.headers["Referrer-Policy"] = "same-origin"
    return response
