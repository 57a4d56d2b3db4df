"""A request's query string and body become one of the types in `schema`."""

import re
from functools import cache
from itertools import takewhile
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec

from spamfilter.errors import InputError, LimitError
from spamfilter.limits import MAX_BATCH
from spamfilter.web import schema

R = TypeVar("R", bound=schema.Request)

JSON = "application/json"
MAIL = "message/rfc822"

_LONE_SURROGATE = re.compile(
    rb"\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]..", re.IGNORECASE
)

# A struct that is read from an array skips what it has no field for, so a batch of millions of
# items is refused without any of them being built.
_FirstItems = msgspec.defstruct(
    "FirstItems", [(f"item{i}", msgspec.Raw, None) for i in range(MAX_BATCH + 1)], array_like=True
)


class MediaTypeError(InputError):
    status = 415


def decode(kind: type[R], content_type: str, query: str, body: bytes) -> R:
    """Options may stand in the query string, in a JSON body, or in both."""
    media_type = content_type.partition(";")[0].strip().lower()
    takes_mail = issubclass(kind, schema.Message)
    try:
        options: dict[str, Any] = dict(parse_qsl(query, keep_blank_values=True)) if query else {}
        if media_type == MAIL and takes_mail:
            options["mail_base64"] = body
        elif body and media_type != JSON:
            mail = f", or {MAIL} for a raw mail" if takes_mail else ""
            raise MediaTypeError(f"the Content-Type must be {JSON}{mail}")
        elif body:
            request = _decode_json(kind, body.removeprefix(b"\xef\xbb\xbf"))
            if not options:
                return request
            given = msgspec.convert(options | _required(request), kind, strict=False)
            return msgspec.structs.replace(request, **{n: getattr(given, n) for n in options})
        return msgspec.convert(options, kind, strict=False)
    except (ValueError, RecursionError) as error:
        raise _refusal(error) from None


def _required(request: schema.Request) -> dict[str, Any]:
    fields = (field.name for field in msgspec.structs.fields(request) if field.required)
    return {name: [] if name == "messages" else getattr(request, name) for name in fields}


def _refusal(error: Exception) -> InputError:
    if isinstance(error, RecursionError):
        return InputError("the JSON is nested too deeply")
    return InputError("JSON must be UTF-8" if isinstance(error, UnicodeError) else str(error)[:300])


def _decode_json(kind: type[R], body: bytes) -> R:
    read = _decode_batch if issubclass(kind, schema.Batch) else _decode_whole
    try:
        return read(kind, body)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        # Chat clients that cut a text inside an emoji send half of one. The rest is still text.
        return read(kind, _LONE_SURROGATE.sub(rb"\\ufffd", body.replace(rb"\\", rb"\u005c")))


def _decode_whole(kind: type[R], body: bytes) -> R:
    return msgspec.json.decode(body, type=kind)


def _decode_batch(kind: type[R], body: bytes) -> R:
    """A batch in which a bad item stands as its error, so that it fails alone."""
    envelope, item_decoder = _batch_types(kind)
    batch = msgspec.json.decode(body, type=envelope)
    items = list(takewhile(lambda item: item is not None, msgspec.structs.astuple(batch.messages)))
    if len(items) > MAX_BATCH:
        raise LimitError(f"a batch holds at most {MAX_BATCH} messages")
    messages: list[schema.Message | InputError] = []
    for item in items:
        try:
            messages.append(item_decoder.decode(item))
        except ValueError as error:
            messages.append(_refusal(error))
    return kind(**msgspec.structs.asdict(batch) | {"messages": messages})


@cache
def _batch_types(kind: type[Any]) -> tuple[Any, msgspec.json.Decoder[Any]]:
    envelope = msgspec.defstruct(
        kind.__name__, [("messages", _FirstItems)], bases=(kind,), kw_only=True
    )
    item = schema.Labelled if kind is schema.TrainBatch else schema.Message
    return envelope, msgspec.json.Decoder(item)
