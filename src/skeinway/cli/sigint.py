"""Ctrl-C, which ends a command at once with one line, wherever it finds it."""

import os
import signal
import socket
import threading
import time

STATUS = 130

_GRACE = 1.0
"""Seconds in which the command may clear up."""
_SHOW_CURSOR = b"\x1b[?25h\r\x1b[K"
_STDERR = 2


class Interruption:
    """Python raises KeyboardInterrupt only between its own steps, so not within a kernel.

    A thread therefore hears the signal too, and ends the process if the command has not. No file
    is the worse for that, since each is written so as to survive a kill.
    """

    def __init__(self) -> None:
        self.has_happened = False
        self._speaking = threading.Lock()
        self._has_spoken = False

    def listen(self) -> None:
        if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # As for a job in the background.
            return
        ear, self._mouth = socket.socketpair()
        self._mouth.setblocking(False)
        signal.signal(signal.SIGINT, self._unwind)
        signal.set_wakeup_fd(self._mouth.fileno(), warn_on_full_buffer=False)
        threading.Thread(target=self._watch, args=(ear,), daemon=True).start()

    def _unwind(self, *_: object) -> None:
        if not self.has_happened:
            self.has_happened = True
            self._speak()
            raise KeyboardInterrupt

    def _watch(self, ear: socket.socket) -> None:
        while (heard := ear.recv(1)) != bytes([signal.SIGINT]):
            if not heard:
                return
        time.sleep(_GRACE)
        self._speak()
        os._exit(STATUS)

    def _speak(self) -> None:
        """The last words. A library that is stopped midway may have a traceback to add."""
        with self._speaking:
            if not self._has_spoken:
                self._has_spoken = True
                os.write(_STDERR, _SHOW_CURSOR * os.isatty(_STDERR) + b"Interrupted.\n")
                os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)
