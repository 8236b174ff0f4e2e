import threading

_lock = threading.Lock()
_is_installed = False


def install() -> None:
    """Imports cv2, and gives it this backend. Call it before any Net is read, and before `from cv2.dnn import ...`."""
    global _is_installed
    with _lock:
        if _is_installed:
            return
        import cv2

        from . import _algorithms, _edits, _functions, _models, _nets, _readers
        from ._twin import watch

        watch(cv2.dnn.Net)
        for part in (_functions, _readers, _nets, _edits, _models, _algorithms):
            part.patch()
        _is_installed = True
