import pickle
import struct

import numpy as np
import pytest

from trainyard import kaldi

RANDOM = np.random.default_rng(0)
ENTRIES = {
    "single": RANDOM.random((20, 3), np.float32),
    "empty": np.zeros((0, 0), np.float32),
    "double": RANDOM.random((7, 4)).T,
    "vector": RANDOM.random(5, np.float32),
    "ints": np.array([3, -(2**31), 4]),
    "last": RANDOM.random((1, 1), np.float32),
}


@pytest.mark.parametrize("encoding", ["binary", "text", "compressed", "CM", "CM2", "CM3"])
def test_entries_come_back_in_order_and_in_any_order(tmp_path, encoding):
    ark, scp = tmp_path / "a.ark", tmp_path / "a.scp"
    with kaldi.Writer(ark, scp, encoding=encoding) as writer:
        for key, array in ENTRIES.items():
            writer[key] = array
    for path in (ark, scp):
        found, table = dict(kaldi.read(path)), pickle.loads(pickle.dumps(kaldi.Table(path)))
        assert list(found) == list(table) == list(ENTRIES)
        assert table.lengths().tolist() == list(map(len, ENTRIES.values()))
        for key, array in reversed(ENTRIES.items()):
            assert np.array_equal(table[key], found[key])
            assert found[key].ravel() == pytest.approx(array.ravel(), abs=0.01)
            if encoding == "binary":
                assert found[key].dtype == array.dtype and np.array_equal(found[key], array)
        assert np.array_equal(table[-1], found["last"])
        with pytest.raises(IndexError):
            table[6]


def test_the_bytes_are_kaldis(tmp_path):
    stored = b"\0BFM " + struct.pack("<bibi2f", 4, 1, 4, 2, 1.5, -2)
    with kaldi.Writer(tmp_path / "a.ark") as writer:
        writer.write("k", np.array([[1.5, -2]], ">f4"))
    assert (tmp_path / "a.ark").read_bytes() == b"k " + stored
    (tmp_path / "a.mat").write_bytes(stored)
    assert kaldi.read_array(tmp_path / "a.mat").tolist() == [[1.5, -2]]
    (tmp_path / "a.ark").write_bytes(b"k " + stored[:-1])
    for read in (kaldi.read, kaldi.Table):
        with pytest.raises(ValueError, match="a.ark"):
            list(read(tmp_path / "a.ark"))


@pytest.mark.parametrize(
    ("key", "array", "kind", "message"),
    [
        ("two words", [1.0], ValueError, "one word"),
        ("k", [2**31], ValueError, "32 bits"),
        ("k", np.zeros((1, 1, 1)), ValueError, "2-dimensional"),
        ("k", ["a"], TypeError, "real numbers"),
    ],
)
def test_a_failed_block_writes_nothing(tmp_path, key, array, kind, message):
    ark = tmp_path / "a.ark"
    ark.write_text("old")
    with pytest.raises(kind, match=message), kaldi.Writer(ark, tmp_path / "a.scp") as writer:
        writer["good"] = np.zeros((5000, 40))
        writer[key] = array
    assert list(tmp_path.iterdir()) == [ark] and ark.read_text() == "old"
    with pytest.raises(ValueError, match="closed"):
        writer.close()


def test_what_cannot_be_looked_up(tmp_path):
    with kaldi.Writer(tmp_path / "a.ark") as plain, kaldi.Writer(tmp_path / "a.ark.gz") as packed:
        for writer in (plain, plain, packed):
            writer["k"] = [1]
    with pytest.raises(ValueError, match="two entries"):
        kaldi.Table(tmp_path / "a.ark")["k"]
    assert dict(kaldi.read(tmp_path / "a.ark.gz")) == {"k": [1]}
    with pytest.raises(ValueError, match="from start to end"):
        kaldi.Table(tmp_path / "a.ark.gz")
    (tmp_path / "a.scp").write_text("k cat a.ark |\n")
    with pytest.raises(ValueError, match="command"):
        kaldi.Table(tmp_path / "a.scp")


def test_a_table_has_values_and_items(tmp_path):
    with kaldi.Writer(tmp_path / "ali.ark") as writer:
        writer["b"], writer["a"] = [1, 2], [3]
    table = kaldi.Table(tmp_path / "ali.ark")
    assert [one.tolist() for one in table.values()] == [[1, 2], [3]]
    assert [(key, one.tolist()) for key, one in table.items()] == [("b", [1, 2]), ("a", [3])]


@pytest.mark.parametrize("paths", [["ark,scp:a.ark,a.scp"], ["a.ark", "scp:a.scp"]])
def test_a_specifier_does_not_become_a_files_name(paths, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="specifier"):
        kaldi.Writer(*paths)
    assert not list(tmp_path.iterdir())
