import bz2
import gzip
import lzma
import random
import tarfile

import pytest

from grader import limits
from grader.files import zipped
from grader.intake.handins import File, by_student
from grader.intake.unpacking import may_be_work, unpack
from tests.archives import tarred

NOTEBOOK = b'{"cells": [{"cell_type": "code", "source": "1"}], "nbformat": 4}'
WORK = {"a.ipynb": NOTEBOOK}


def opened(raw, name="work"):
    return unpack([File(name, lambda: raw)])


def zeros(megabytes):
    return gzip.compress(bytes(limits.MB)) * megabytes


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_a_tar_is_opened_whatever_it_is_called(compression):
    files = {"./w/a.ipynb": NOTEBOOK, "./w/._a.ipynb": b"\0", "墨" * 60 + ".py": b"x = 1"}
    contents = opened(tarred(files, compression))
    assert contents.files == {"work/w/a.ipynb": NOTEBOOK, f"work/{'墨' * 60}.py": b"x = 1"}
    assert not contents.refused


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_a_lone_notebook_is_decompressed_and_data_is_not(module):
    assert opened(module.compress(NOTEBOOK), "mine.gz").files == {"mine.gz/mine": NOTEBOOK}
    data = module.compress(b"x,y\n1,2\n")
    assert opened(data, "data.csv.gz").files == {"data.csv.gz": data}


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tarred({"../a.ipynb": NOTEBOOK}), "leaves"),
        (lambda: tarred({"/a.ipynb": NOTEBOOK}), "leaves"),
        (lambda: tarred({"a": b""}, type=tarfile.SYMTYPE, linkname="b"), "is a link"),
        (lambda: tarred({"a": b""}, type=tarfile.LNKTYPE, linkname="b"), "is a link"),
        (lambda: tarred({"a": b""}, type=tarfile.FIFOTYPE), "not an ordinary file"),
        (lambda: tarred({"a": b""}, type=tarfile.GNUTYPE_SPARSE), "not an ordinary file"),
        (lambda: tarred({str(n): b"" for n in range(1001)}), "1000 files"),
        (lambda: tarred({"b": zipped({"c": tarred(WORK)})}), "inside 2 other"),
        (lambda: gzip.compress(gzip.compress(gzip.compress(NOTEBOOK))), "inside 2 other"),
        (lambda: tarred(WORK, pax_headers={"comment": "1" * 10**6}), "too long"),
        (lambda: tarred(WORK, pax_headers={f"k{n}": "" for n in range(200)}), "damaged"),
        (lambda: tarred(WORK)[:-30], "cannot be unpacked"),
        (lambda: tarred(WORK, "")[:530], "not a readable tar"),
        (lambda: zeros(101), "100 MB"),
        (lambda: zeros(5000), "250 MB"),
        (lambda: zipped(dict.fromkeys("abc", zeros(90))), "250 MB"),
        (lambda: b"Rar!\x1a\x07\x01\0", "RAR archive"),
        (lambda: b"7z\xbc\xaf\x27\x1c", "7z archive"),
        (lambda: b"", "empty, damaged or misnamed"),
    ],
)
def test_refusals_name_their_cause(make, cause):
    contents = opened(make(), "work.tgz")
    (reason,) = contents.refused.values()
    assert cause in reason
    assert not contents.files


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_any_damage_is_read_or_refused(compression):
    whole, rng = tarred({"é.ipynb": NOTEBOOK}, compression), random.Random(0)
    for _ in range(200):
        at = rng.randrange(min(len(whole), 1700))
        contents = opened(whole[:at] + rng.randbytes(2) + whole[at + 2 :], "work.tar")
        assert not (contents.files and contents.refused)


@pytest.mark.parametrize(
    ("name", "raw", "is_work"),
    [
        ("work.txt", NOTEBOOK, True),
        ("work", NOTEBOOK.decode().encode("utf-16"), True),
        ("work.json", NOTEBOOK[:30], True),
        ("work.ipynb", b"", True),
        ("work.rar", b"", True),
        ("data.json", b'{"cells": [1, 2]}', False),
        ("data.zip", zipped({"data.csv": b"1"}), False),
        ("helper.py", b'EMPTY = {"nbformat": 4}', False),
        ("work.ipynb - Colab.pdf", b"%PDF-1.4", False),
    ],
)
def test_work_is_known_by_its_content(name, raw, is_work):
    assert may_be_work(File(name, lambda: raw)) == is_work


def test_an_archives_extension_is_no_part_of_the_students_id():
    names = ["a.tar.gz", "b.TGZ", "c.tar.bz2", "d.ipynb.gz", "e.rar", "f.tar", "li.xz.ipynb"]
    handins = by_student(File(name, bytes) for name in names)
    assert [handin.id for handin in handins] == [*"abcdef", "li.xz"]
