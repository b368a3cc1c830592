import polars as pl
import pytest
import torch

from truthpaths.errors import InputError
from truthpaths.store.files import atomically
from truthpaths.store.provenance import merged
from truthpaths.store.tables import read_table
from truthpaths.store.tensors import Shards, write_tensors


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "result").write_text("whole")
    with pytest.raises(OSError, match="full"), atomically(path) as partial:
        partial.write_text("ha")
        raise OSError("full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["whole"]


def test_a_table_of_a_newer_format_is_refused(tmp_path):
    path = tmp_path / "table.parquet"
    pl.DataFrame({"a": [1]}).write_parquet(path, metadata={"truthpaths": '{"format_version": 2}'})
    with pytest.raises(InputError, match="Upgrade truthpaths"):
        read_table(path)


def test_activations_too_large_for_float16_survive_and_infinite_ones_are_refused(tmp_path):
    values = {"large": torch.tensor([[2.0**20]]).bfloat16(), "broken": torch.tensor([[torch.inf]])}
    write_tensors(path := tmp_path / "a.safetensors", values, {"ids": ["x"]})
    assert Shards([path])["large"].item() == 2.0**20
    with pytest.raises(InputError, match="not all finite"):
        Shards([path])["broken"]


def test_provenance_keeps_every_device_that_had_a_part():
    records = [{"m": {"device": name}} for name in ("H100", "A100", "H100")]
    assert merged(*records) == {"m": {"device": "A100 | H100"}}
