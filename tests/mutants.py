"""Mutation testing with the compiler off: `python -m tests.mutants --help`.

mutmut's operators are applied to the body and the defaults of every function and method. A mutant
runs in a fork of one pytest session, against those tests of its folder that reach its line, and is
killed when one fails or takes far too long. No file is changed. mutmut's own runner is not used: it
skips decorated functions, starts pytest anew for each mutant, and times out by the wall clock, so
that a busy machine kills mutants.
"""

import __future__

import argparse
import difflib
import gc
import inspect
import multiprocessing
import os
import random
import signal
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import coverage
import libcst as cst
import pytest
from libcst.metadata import MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators

ROOT = Path(__file__).resolve().parents[1]
# Nearly every test reaches the search, and each survivor would have to run them all.
TESTED_BY = {
    "fast/_algorithm1": ("tests/fast/algorithm1", "tests/fast/trees"),
    "fast/_bisection": ("tests/fast/bisection",),
    "fast/_core": ("tests/fast",),
    "fast/_search": ("tests/fast/search",),
    "fast/_trees": ("tests/fast/algorithm1", "tests/fast/trees"),
    "fdro/_linear": ("tests/fdro/linear",),
}
PYTEST_OPTIONS = [
    *("-m", "not heavy", "-o", "addopts=", "--import-mode=importlib", "--assert=plain"),
    *("-pno:terminal", "-pno:cacheprovider", "-pno:benchmark", "-pno:xdist"),
]


class Mutant(NamedTuple):
    path: Path
    name: str
    function: cst.FunctionDef
    function_lines: range
    lines: range
    old: cst.CSTNode
    new: cst.CSTNode

    def mutated(self):
        return self.function.deep_replace(self.old, self.new)

    def diff(self):
        before, after = (cst.Module([f]).code.splitlines() for f in (self.function, self.mutated()))
        changed = list(difflib.unified_diff(before, after, n=0))[3:]
        return "\n".join([f"{self.path.relative_to(ROOT)}:{self.lines[0]} {self.name}", *changed])

    def apply(self):
        """Put the mutated code into the function object, so that every importer sees it."""
        # Inside a class, so that `super()` compiles as it did.
        body = cst.IndentedBlock([self.mutated().with_changes(decorators=[])])
        source = cst.Module([cst.ClassDef(cst.Name("Holder"), body)]).code
        code = compile(source, self.path, "exec", __future__.annotations.compiler_flag)
        module = sys.modules[module_name(self.path)]
        exec(code, vars(module))
        mutated = inspect.unwrap(vars(module.Holder)[self.function.name.value])
        found = self.decorated()
        if hasattr(found, "cache_clear"):  # or it would give the answers of the original
            found.cache_clear()
        # A property, a cached property, or anything that sets __wrapped__.
        original = inspect.unwrap(getattr(found, "fget", getattr(found, "func", found)))
        for part in ("__code__", "__defaults__", "__kwdefaults__"):
            setattr(original, part, getattr(mutated, part))

    def decorated(self):
        found = sys.modules[module_name(self.path)]
        for part in self.name.split("."):
            found = inspect.getattr_static(found, part)
        return found


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def folders_testing(path):
    return TESTED_BY["/".join(path.relative_to(ROOT).parts[:2])]


def functions_in(block, prefix=""):
    for statement in block.body:
        if isinstance(statement, cst.FunctionDef):
            yield prefix + statement.name.value, statement
        elif isinstance(statement, cst.ClassDef):
            yield from functions_in(statement.body, f"{prefix}{statement.name.value}.")


def nodes_in(node):
    yield node
    for child in node.children:
        if not isinstance(child, cst.Annotation | cst.Decorator):
            yield from nodes_in(child)


def mutants_of(path):
    wrapper = MetadataWrapper(cst.parse_module(path.read_text()))
    spans = wrapper.resolve(PositionProvider)

    def lines(node):
        return range(spans[node].start.line, spans[node].end.line + 1)

    for name, function in functions_in(wrapper.module):
        for old in nodes_in(function):
            for kind, _, operator in mutation_operators:
                for new in operator(old) if isinstance(old, kind) else ():
                    yield Mutant(path, name, function, lines(function), lines(old), old, new)


class Session:
    """A pytest plugin that replaces the loop over tests by a loop over mutants."""

    def __init__(self, mutants):
        self.mutants, self.survivors = mutants, []
        self.tests, self.seconds, self.reaching = [], {}, defaultdict(set)
        self.kills = Counter()
        self.running_test = multiprocessing.RawValue("i")
        self.in_fork, self.stopped_because = False, None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self):
        from hypothesis import Phase, settings  # only now has conftest.py loaded its profile

        phases = [Phase.explicit, Phase.generate]
        settings.register_profile("mutants", settings(), phases=phases, report_multiple_bugs=False)
        settings.load_profile("mutants")

    def pytest_collectreport(self, report):
        if report.failed:
            self.stop(f"{report.nodeid} cannot be collected:\n{report.longreprtext}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if self.in_fork and call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            os._exit(1)

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.stop(f"{report.nodeid} fails without a mutant:\n{report.longreprtext}")

    def stop(self, reason):
        self.stopped_because = reason  # pytest, with its terminal off, would not print it
        pytest.exit(reason)

    def pytest_runtestloop(self, session):
        self.tests = session.items
        self.trace()
        gc.freeze()
        for mutant in self.mutants:
            if self.survives(mutant):
                self.survivors.append(mutant)
                print(mutant.diff(), end="\n\n", flush=True)
        return True

    def run(self, test):
        self.tests[test].ihook.pytest_runtest_protocol(item=self.tests[test], nextitem=None)

    def trace(self):
        """Find which tests reach each line, and how long those take."""
        paths = {str(mutant.path) for mutant in self.mutants}
        tracer = coverage.Coverage(data_file=None, config_file=False, include=paths)
        with tracer.collect():
            for test in range(len(self.tests)):
                tracer.switch_context(str(test))
                self.run(test)
        for path in paths:
            folders = folders_testing(Path(path))
            own = {i for i, test in enumerate(self.tests) if test.nodeid.startswith(folders)}
            for line, tests in tracer.get_data().contexts_by_lineno(path).items():
                self.reaching[Path(path), line] = own.intersection(map(int, tests))
        for test in sorted(set().union(*self.reaching.values())):
            start = time.process_time()
            self.run(test)
            self.seconds[test] = time.process_time() - start
        print(f"{len(self.seconds)} tests take {sum(self.seconds.values()):.1f} s\n", flush=True)

    def survives(self, mutant):
        def reaching(lines):
            return set().union(*(self.reaching[mutant.path, line] for line in lines))

        def cost(test):
            return self.seconds[test] / (1 + self.kills[mutant.path, mutant.name, test]) ** 2

        # A default, or a constant on a line of its own, is never seen to run.
        tests = sorted(reaching(mutant.lines) or reaching(mutant.function_lines), key=cost)
        if not tests:
            return True
        self.running_test.value = -1
        if (child := os.fork()) == 0:
            try:
                self.try_in_fork(mutant, tests)
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1] == 0:
            return True
        if self.running_test.value == -1:
            print(f"Counted as a survivor, since it could not be applied: {mutant.name}")
            return True
        self.kills[mutant.path, mutant.name, self.running_test.value] += 1
        return False

    def try_in_fork(self, mutant, tests):
        self.in_fork = True
        mutant.apply()
        for test in tests:
            self.running_test.value = test
            signal.setitimer(signal.ITIMER_PROF, 0.5 + 4 * self.seconds[test])  # CPU time
            self.run(test)


def print_scores(mutants, survivors):
    tried, alive = (Counter(module_name(m.path) for m in ms) for ms in (mutants, survivors))
    rows = [(name, tried[name], alive[name]) for name in sorted(tried)]
    for package in sorted({name.partition(".")[0] for name in tried}):
        names = [name for name in tried if name.startswith(package)]
        rows.append((f"all in {package}", sum(map(tried.get, names)), sum(alive[n] for n in names)))
    print("| Module | Mutants | Survivors | Killed |\n| --- | --- | --- | --- |")
    for name, count, left in [*rows, ("all", len(mutants), len(survivors))]:
        print(f"| {name} | {count} | {left} | {1 - left / count:.1%} |")
    print(f"\n{sum(os.times()[:4]) / len(mutants):.2f} CPU seconds a mutant")


def main():
    parser = argparse.ArgumentParser(description="Print the mutants that no test kills.")
    parser.add_argument("paths", nargs="*", type=Path, help="files to mutate; default: all")
    parser.add_argument("--functions", nargs="+", help="only these, as in remove or RiskTree.risk")
    parser.add_argument("--tests", nargs="+", help="only these test files, or tests in them")
    parser.add_argument("--sample", type=int, metavar="N", help="try only N mutants, at random")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    every_path = sorted(path for folder in TESTED_BY for path in (ROOT / folder).rglob("*.py"))
    paths = [path.resolve() for path in options.paths] or every_path
    mutants = [mutant for path in paths for mutant in mutants_of(path)]
    mutants = [m for m in mutants if not options.functions or m.name in options.functions]
    print(f"{len(mutants)} mutants")
    if options.sample is not None and options.sample < len(mutants):
        chosen = random.Random(options.seed).sample(range(len(mutants)), options.sample)
        mutants = [mutants[index] for index in sorted(chosen)]
    if not mutants:
        parser.error("there is nothing to mutate")

    os.environ.update(NUMBA_DISABLE_JIT="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    folders = {str(ROOT / folder) for mutant in mutants for folder in folders_testing(mutant.path)}
    tests = options.tests or sorted(f for f in folders if str(Path(f).parent) not in folders)
    session = Session(mutants)
    if status := pytest.main([*tests, *PYTEST_OPTIONS], plugins=[session]):
        sys.exit(session.stopped_because or f"pytest stopped: {status!r}")
    print_scores(mutants, session.survivors)


if __name__ == "__main__":
    main()
