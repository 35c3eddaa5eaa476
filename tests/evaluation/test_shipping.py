import io
import tarfile

import pytest

from weebill import WeebillError
from weebill.evaluation.shipping import unpack


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../out", tarfile.REGTYPE),
        ("{}/out", tarfile.REGTYPE),
        ("a", tarfile.SYMTYPE),
        ("a", tarfile.LNKTYPE),
    ],
)
def test_only_plain_files_inside_the_folder_are_unpacked(tmp_path, name, kind):
    member, archive = tarfile.TarInfo(name.format(tmp_path)), io.BytesIO()
    member.type, member.linkname = kind, str(tmp_path)
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(member)
    (folder := tmp_path / "worker").mkdir()
    with pytest.raises(WeebillError, match="not a plain file inside"):
        unpack(None, [archive.getvalue()], folder)
    assert {each.name for each in tmp_path.rglob("*")} == {"worker", "docs"}
