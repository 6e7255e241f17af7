"""A second opinion: cvc5 is asked every query that Z3 called unsatisfiable."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal

from joblib import Parallel, delayed

Answer = Literal["unsatisfiable", "satisfiable", "unknown"]

# Cylindrical algebraic coverings alone, and then cvc5's default, which also linearises.
STRATEGIES: tuple[dict[str, str], ...] = ({"nl-ext": "none", "nl-cov": "true"}, {})
# cvc5's count of its work leaves out some arithmetic, so a clock in milliseconds backs it up.
LIMITS = {"rlimit-per": "2000000", "tlimit-per": "120000"}


@dataclass(frozen=True)
class SecondOpinion:
    """What became of the queries. Those that were not confirmed are kept, in SMT-LIB."""

    solver: str
    queries: int
    confirmed: int
    contradicted: list[str]
    undecided: list[str]

    @property
    def agrees(self) -> bool:
        return self.confirmed == self.queries


def replay(queries: Iterable[str], workers: int = 1) -> SecondOpinion:
    distinct = sorted(set(queries))
    answers = Parallel(workers)(delayed(_ask_cvc5)(query) for query in distinct)

    def answered(wanted: Answer) -> list[str]:
        return [query for query, answer in zip(distinct, answers, strict=True) if answer == wanted]

    return SecondOpinion(
        solver=f"cvc5 {version('cvc5')}",
        queries=len(distinct),
        confirmed=len(answered("unsatisfiable")),
        contradicted=answered("satisfiable"),
        undecided=answered("unknown"),
    )


def _ask_cvc5(query: str) -> Answer:
    import cvc5  # an optional dependency

    for strategy in STRATEGIES:
        solver = cvc5.Solver(cvc5.TermManager())
        solver.setLogic("QF_NRA")
        for option, value in (LIMITS | strategy).items():
            solver.setOption(option, value)
        parser = cvc5.InputParser(solver)
        parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, query, "query")
        while not (command := parser.nextCommand()).isNull():
            if complaint := command.invoke(solver, parser.getSymbolManager()):
                raise ValueError(f"cvc5 cannot read {query}: {complaint}")
        result = solver.checkSat()
        if not result.isUnknown():
            return "unsatisfiable" if result.isUnsat() else "satisfiable"
    return "unknown"
