"""Remove captions and other text from H.264, which carries them in SEI messages that no picture depends on."""

_SEI = 6
_USER_DATA = (b"\4", b"\5")
# Decoders read x264's version from its message, to make up for the faults of old builds.
_X264 = bytes.fromhex("dc45e9bde6d948b7962cd820d923eeef") + b"x264 - core"


def without_user_data(packet: bytes, extradata: bytes) -> bytes:
    if len(extradata) < 5 or extradata[0] != 1:
        return packet
    width = (extradata[4] & 3) + 1
    kept, at = [], 0
    while at + width < len(packet):
        end = at + width + int.from_bytes(packet[at : at + width])
        unit = packet[at + width : end]
        if not (unit and unit[0] & 0x1F == _SEI and _holds_user_data(unit[1:].replace(b"\0\0\3", b"\0\0"))):
            kept.append(packet[at:end])
        at = end
    return b"".join(kept) + packet[at:]


def _holds_user_data(messages: bytes) -> bool:
    at = 0
    while at + 2 < len(messages):
        kind, size = messages[at : at + 1], 0
        while messages[at : at + 1] == b"\xff":
            at += 1
        at += 1
        while messages[at : at + 1] == b"\xff":
            at, size = at + 1, size + 255
        if kind in _USER_DATA and not messages.startswith(_X264, at + 1):
            return True
        at += 1 + size + int.from_bytes(messages[at : at + 1])
    return False
