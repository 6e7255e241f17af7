from ._check.run import check as check
from ._race.problems import Problem as Problem
from ._race.problems import standard_problems as standard_problems
from ._race.run import race as race
