"""A message as its reader would see it."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Message:
    """What tokens and features are made from. All but `body` is bounded, whatever the input.

    Text is decoded and undisguised, keeps its letter case, and has no NUL or lone surrogate.
    """

    id: bytes
    """16 bytes that every copy of the message shares."""

    is_mail: bool

    text: str
    """The visible body, with each run of blank space as one space."""

    headers: list[tuple[str, str]] = field(default_factory=list)
    """Lower-case name and decoded first value of each header in `headers.NAMES`, in order."""

    links: list[str] = field(default_factory=list)
    """Where the links and images in HTML point. Links written out in the text stay there."""

    attachments: list[str] = field(default_factory=list)
    """The file names of the attachments."""

    marks: dict[str, int] = field(default_factory=dict)
    """How often each trait of structure or disguise was met, by a readable name."""

    body: bytes = field(default=b"", repr=False, compare=False)
    """The whole body, undecoded."""

    @property
    def size(self) -> int:
        """The length of the body, leaving out blank space so that every copy agrees."""
        return len(self.body.translate(None, b" \t\n\r\v\f"))
