"""The matcher for long sequences, against a textbook longest common subsequence and against `git apply`."""

import random
import subprocess

import pytest

from gen import sequences
from gen.model.changes import FieldChange
from gen.report.field_lines import field_lines


def edited(chance, lines, edits, alphabet):
    lines = list(lines)
    for _ in range(edits):
        at = chance.randrange(len(lines))
        lines[at : at + chance.randrange(2)] = [str(chance.randrange(alphabet))] * chance.randrange(2)
    return lines


def pair(seed, length, edits, alphabet):
    chance = random.Random(seed)
    old = [str(chance.randrange(alphabet)) for _ in range(length)]
    return old, edited(chance, old, edits, alphabet)


def most_in_common(old, new):
    row = [0] * (len(new) + 1)
    for line in old:
        above, row = row, [0]
        for index, other in enumerate(new):
            row.append(above[index] + 1 if line == other else max(above[index + 1], row[-1]))
    return row[-1]


def matched(old, new):
    return sum(block.size for block in sequences.match(old, new).get_matching_blocks())


@pytest.mark.parametrize("alphabet", [2, 10, 10_000])
@pytest.mark.parametrize("seed", range(4))
def test_few_edits_leave_as_much_matched_as_can_be(seed, alphabet):
    old, new = pair(seed, 210, 45, alphabet)
    assert matched(old, new) == most_in_common(old, new)


@pytest.mark.parametrize("alphabet", [2, 10, 300, 10_000])
@pytest.mark.parametrize("seed", range(2))
def test_git_gets_the_new_text_from_the_hunks_of_many_edits(tmp_path, seed, alphabet):
    old, new = pair(seed, 1500, 600, alphabet)
    new = new[:100] + new[300:] + new[100:300]
    patch = ["--- a/text", "+++ b/text"]
    for hunk in sequences.match(old, new).get_grouped_opcodes(3):
        (_, old_start, _, new_start, _), (_, _, old_stop, _, new_stop) = hunk[0], hunk[-1]
        patch.append(f"@@ -{old_start + 1},{old_stop - old_start} +{new_start + 1},{new_stop - new_start} @@")
        for action, start, stop, other_start, other_stop in hunk:
            patch += [f"{' ' if action == 'equal' else '-'}{line}" for line in old[start:stop]]
            patch += [f"+{line}" for line in new[other_start:other_stop] if action != "equal"]
    (tmp_path / "text").write_text("\n".join(old) + "\n")
    subprocess.run(["git", "apply"], cwd=tmp_path, input="\n".join(patch) + "\n", text=True, check=True)
    assert (tmp_path / "text").read_text().splitlines() == new


@pytest.mark.parametrize("alphabet", [2, 10, 10_000])
def test_many_edits_leave_the_rest_matched(alphabet):
    old, new = pair(0, 2000, 400, alphabet)
    assert matched(old, new) >= 2000 - 400


def test_a_long_block_that_moves_leaves_the_rest_matched():
    old = [line for number in range(500) for line in (f"name {number}", "{", "}")]
    assert matched(old, old[300:] + old[:300]) >= 1200


@pytest.mark.parametrize("same", ["same {}", "same"])
def test_a_text_with_every_other_line_edited_shows_only_those_as_changed(same):
    old, new = ("".join(f"{word} {number}\n{same.format(number)}\n" for number in range(500)) for word in "ab")
    expected = [line for n in range(500) for line in (f"-   a {n}", f"+   b {n}", f"    {same.format(n)}")]
    assert list(field_lines(FieldChange(("text",), old, new))) == ["! text:", *expected]
