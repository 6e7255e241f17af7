"""Pins what each proved step states, so that a narrowed range or a new assumption fails a test.

statements.txt is printed from the kernel's theorems. After a deliberate change, rewrite it with
`python tests/proofs_check/statements.py`, and review its diff as you would a theorem's statement.
"""

from pathlib import Path

from proofs_check._prover.printing import text
from proofs_check._runner.catalogue import claim_ids
from proofs_check._runner.judge import Settings, judge

PROVED_IN_THE_PAPER = (
    "lemma1 lemma2 lemma3 theorem1 corollary1 theorem2 theorem3 theorem4 b1 b2 b3 b4"
)
ALSO_PROVED = "bregman estimates step_size optimality weights theorem4_sharpened cvar"
# The claims that are proved whole. Others, such as the algorithms, have some proved steps.
PROVED = f"{PROVED_IN_THE_PAPER} {ALSO_PROVED}".split()

PINNED = Path(__file__).with_suffix(".txt")
HEADER = """\
What each proved step states, printed from its theorem. statements.py says how to rewrite this.
Each statement holds at every index. A variable with omega is random, and E_t is the mean given
all that is known before the draw of round t. H1, H2 and so on are a claim's assumptions.
"""
TIMINGS = {"fixed": "not random", "known": "known before the draw", "random": "depends on the draw"}


def records(outcome):
    return ((step, record) for step in outcome.steps if step.proved for record in step.records)


def notation(outcome):
    entries = (entry for _, record in records(outcome) for entry in record.notation)
    return {
        f"{text(x.term)}: {TIMINGS[x.timing]}" if x.timing else f"{text(x.term)} = {text(x.body)}"
        for x in entries
        if not x.term.is_Symbol
    }


def statements(outcome):
    tags, lines = {}, []
    for step, record in records(outcome):
        lines.append(f"{step.name} ({step.role})")
        if record.given:
            lines.append(f"  given    {'; '.join(map(text, record.given))}")
        if record.assumed:
            used = [tags.setdefault(x, f"H{len(tags) + 1}") for x in record.assumed.items()]
            lines.append(f"  assuming {', '.join(used)}")
        lines.append(f"  then     {text(record.goal)}")
    for (name, group), tag in tags.items():
        lines += [f"{tag}: {name}", *(f"  {text(statement)}" for statement in group)]
    return lines


def pinned():
    """The lines of each section of the file, by its heading."""
    _, *sections = PINNED.read_text(encoding="utf-8").split("\n== ")
    return {heading: lines for heading, *lines in map(str.splitlines, sections)}


def assert_pinned(outcome):
    sections = pinned()
    assert statements(outcome) == sections.get(outcome.id, []), __doc__
    assert not notation(outcome) - set(sections["notation"]), __doc__


def rewrite():
    sections = {"notation": []}
    for name in claim_ids():
        if statements(outcome := judge(name, Settings())):
            sections["notation"] = sorted({*sections["notation"], *notation(outcome)})
            sections[name] = statements(outcome)
    parts = ("\n".join([f"== {heading}", *lines, ""]) for heading, lines in sections.items())
    PINNED.write_text("\n".join([HEADER, *parts]), encoding="utf-8")


if __name__ == "__main__":
    rewrite()
