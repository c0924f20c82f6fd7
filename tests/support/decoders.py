"""Make a real decoding process crash or hang, by a signal, while it is reading one particular file."""

import os
import threading
from contextlib import contextmanager, suppress

import psutil

# 72 ms of silence: MPEG 2.5 layer III, at 8 kHz and 8 kbit/s.
_FRAME = b"\xff\xe3\x18\xc4".ljust(72, b"\0")


def slow_clip(number=0):
    """Some 50 minutes, which take long enough to decode to be caught. Each number has a size of its own."""
    return _FRAME * (40_000 + number)


def decoders_under(pid):
    found = []
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * ("annotation.media.decoder" in child.cmdline())
    return found


@contextmanager
def striking(signals, pid=None, times=None):
    """`signals` is by a file's bytes. Yields the decoders that were struck, all of them descendants of `pid`."""
    by_size, struck, over = {len(data): how for data, how in signals.items()}, [], threading.Event()

    def strike(decoder):
        for file in decoder.open_files():
            if how := by_size.get(os.stat(file.path).st_size):  # noqa: PTH116
                decoder.send_signal(how)
                struck.append(decoder)
                return

    def watch():
        while len(struck) != times and not over.wait(0.02):
            with suppress(psutil.Error, OSError):
                for decoder in decoders_under(pid or os.getpid()):
                    if decoder not in struck:
                        strike(decoder)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield struck
    finally:
        over.set()
        thread.join()
        for decoder in struck:
            with suppress(psutil.Error):
                decoder.kill()
