"""Properties of what reads and edits a chart's files."""

import io
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen.charts import archives, secret_values, template_edits
from gen.errors import InputError
from gen.kube.kinds import SECRET
from gen.kube.objects import Ref

PATHS = st.from_regex(r"[a-z]{1,5}(/[a-z]{1,5}){0,2}\.yaml", fullmatch=True)
PIECES = st.sampled_from(["{{", "}}", "now", " ", "|", '"', "`", ".", "$", "known", "\n", "(", ")"])


@given(st.dictionaries(PATHS, st.binary(max_size=50), max_size=5))
def test_an_archive_gives_its_files_back(files):
    packed = archives.pack(files, "web")
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        assert {member.name: tar.extractfile(member).read() for member in tar} == {
            f"web/{path}": files[path] for path in files
        }
    assert archives.unpack(packed, "") == files


@given(st.integers(0, 200))
def test_a_cut_archive_is_refused_or_whole(length):
    files = {"values.yaml": bytes(range(256)) * 4}
    with pytest.raises(InputError, match="is not the archive of a chart"):
        archives.unpack(archives.pack(files, "web")[:length], "web.tgz")


@pytest.mark.parametrize("path", ["../outside", "a/../../outside", "/etc/outside"])
def test_a_file_outside_the_chart_is_refused(path):
    with pytest.raises(InputError, match="outside the chart"):
        archives.unpack(archives.pack({path: b""}, "web"), "web.tgz")


@given(st.lists(PIECES, max_size=20).map("".join))
def test_setting_the_clock_can_be_undone(text):
    edited = template_edits.with_time(text.encode(), template_edits.FIXED_TIME).decode()
    assert template_edits.without_time(edited) == text


@given(st.lists(st.text("abcdefXYZ0123", min_size=12, max_size=12), min_size=4, max_size=4, unique=True))
def test_the_steady_text_of_a_secret_has_nothing_that_was_made_up(randoms):
    def run(password, token):
        values = {"password": password, "url": f"db://{password}@host", "file": f"level=1\ntoken={token}"}
        return {(Ref(SECRET, "", "web"), key): value for key, value in values.items()}

    runs = [run(*randoms[:2]), run(*randoms[2:])]
    made_up = secret_values.made_up_slots(runs)
    assert [secret_values.steady_text(slot, runs, made_up) for slot in runs[0]] == [
        "",
        "db://<web/password>@host",
        "level=1",
    ]
