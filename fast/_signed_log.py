"""Mirror coordinates as signs and logarithms, because q^(k-1) can span 10^-3000 to 10^3000."""

import math
from typing import NamedTuple

import numpy as np

from fast._checks import Vector
from fast._path import Path


class SignedLog(NamedTuple):
    """The numbers sign * exp(log). Zero is a sign of 0 and a log of minus infinity."""

    sign: Vector
    log: Vector

    def plus(self, other: "SignedLog") -> "SignedLog":
        larger = np.maximum(self.log, other.log)
        gap = np.fmin(-np.abs(self.log - other.log), 0.0)  # fmin mends the NaN of 0 + 0
        opposed = self.sign * other.sign < 0
        log = larger + np.where(opposed, np.log(-np.expm1(gap)), np.log1p(np.exp(gap)))
        sign = np.where(self.log > other.log, self.sign, other.sign)
        return SignedLog(np.where(log > -math.inf, sign, 0.0), log)


class Coordinates:
    """z = f_k'(n mass) + factor * gain, whose differences are taken term by term."""

    def __init__(self, path: Path) -> None:
        mass, gain, _, n, ball = path
        size = next(vector.size for vector in (mass, gain) if vector is not None)
        self.n, self.power = n, ball.k - 1
        self.mass = np.full(size, 1 / n) if mass is None else mass
        self.gain = np.zeros(size) if gain is None else gain
        self.log_factor = 0.0 if mass is None else self.power * math.log(n)
        # Shrunk if need be, so that the sums and differences below cannot overflow.
        shrink = 0.25 if max(np.abs(self.gain).max(), np.abs(self.mass).max()) > 1e307 else 1.0
        self.gain, self.log_factor = shrink * self.gain, self.log_factor - math.log(shrink)
        if ball.k == 2 and mass is not None:  # f_2' is linear, and the mass may be negative
            self.mass, self.gain = np.zeros(size), self.gain + shrink * mass

    def above(self, row: int) -> SignedLog:
        """z - z[row]."""
        return self._less(self.mass[row], self.gain[row])

    def values(self) -> SignedLog:
        """z itself."""
        return self._less(1 / self.n, 0.0)

    def bases(self) -> SignedLog:
        """1 + (k - 1) z = (n mass)^(k-1) + (k - 1) factor * gain, for k other than 1."""
        own = SignedLog(np.sign(self.mass), self.power * (np.log(self.mass) + math.log(self.n)))
        log_gain = np.log(np.abs(self.gain)) + self.log_factor + math.log(abs(self.power))
        return own.plus(SignedLog(np.sign(self.power) * np.sign(self.gain), log_gain))

    def _less(self, mass: float, gain: float) -> SignedLog:
        log_masses, log_mass = np.log(self.mass), np.log(mass)
        log_ratio = np.log(self.mass / mass)
        log_ratio = np.where(np.abs(log_ratio) < 700, log_ratio, log_masses - log_mass)
        log_ratio[self.mass == mass] = 0.0
        distance = np.abs(log_ratio)
        if power := self.power:
            log_own = np.maximum(power * log_masses, power * log_mass) + power * math.log(self.n)
            log_own += np.log(-np.expm1(-abs(power) * distance) / abs(power))
        else:
            log_own = np.log(distance)
        gains = self.gain - gain
        return SignedLog(np.sign(log_ratio), log_own).plus(
            SignedLog(np.sign(gains), np.log(np.abs(gains)) + self.log_factor)
        )
