"""Archives as students make them."""

import io
import tarfile


def tarred(files, compression="gz", **attributes):
    """`attributes` are set on every member's header."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=f"w:{compression}") as archive:
        for name, raw in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(raw)
            for key, value in attributes.items():
                setattr(info, key, value)
            archive.addfile(info, io.BytesIO(raw))
    return content.getvalue()
