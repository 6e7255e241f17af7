"""Mirror coordinates as signs and logarithms, because q^(k-1) can span 10^-3000 to 10^3000."""

import math
from typing import NamedTuple

import numpy as np

from fast._core.checks import Vector
from fast._search.path import Path


class SignedLog(NamedTuple):
    """The numbers sign * exp(log). Zero is a sign of 0 and a log of minus infinity."""

    sign: Vector
    log: Vector

    def times(self, log_factor: float) -> "SignedLog":
        return SignedLog(self.sign, self.log + log_factor)

    def plus(self, other: "SignedLog") -> "SignedLog":
        larger = np.maximum(self.log, other.log)
        gap = np.fmin(-np.abs(self.log - other.log), 0.0)  # fmin mends the NaN of 0 + 0
        opposed = self.sign * other.sign < 0
        log = larger + np.where(opposed, np.log(-np.expm1(gap)), np.log1p(np.exp(gap)))
        sign = np.where(self.log > other.log, self.sign, other.sign)
        return SignedLog(np.where(log > -math.inf, sign, 0.0), log)


class LogCoordinates:
    """z = f_k'(n mass) + factor * gain, whose differences are taken term by term."""

    def __init__(self, path: Path) -> None:
        mass, gain, _, size, n, ball = path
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
        return self._own_above(self.mass[row]).plus(self._scaled(self.gain - self.gain[row], 0.0))

    def values(self, log_unit: float) -> SignedLog:
        """z / unit."""
        return self._own_above(1 / self.n).times(-log_unit).plus(self._scaled(self.gain, log_unit))

    def bases(self, log_unit: float) -> SignedLog:
        """(1 + (k - 1) z) / unit, from (n mass)^(k-1) itself, for k other than 1."""
        own = SignedLog(np.sign(self.mass), self.power * (np.log(self.mass) + math.log(self.n)))
        gains = self._scaled(np.sign(self.power) * self.gain, log_unit - math.log(abs(self.power)))
        return own.times(-log_unit).plus(gains)

    def _scaled(self, gains: Vector, log_unit: float) -> SignedLog:
        """factor * gains / unit. Exponents cancel as integers, so results near 1 lose no digit."""
        mantissas, exponents = np.frexp(gains)
        doublings, rest = divmod(self.log_factor - log_unit, math.log(2))
        log = np.log(np.abs(mantissas)) + ((exponents + doublings) * math.log(2) + rest)
        return SignedLog(np.sign(gains), log)

    def _own_above(self, mass: float) -> SignedLog:
        """f_k'(n self.mass) - f_k'(n mass)."""
        log_masses, log_mass = np.log(self.mass), np.log(mass)
        log_ratio = np.log(self.mass / mass)
        log_ratio = np.where(np.abs(log_ratio) < 700, log_ratio, log_masses - log_mass)
        log_ratio[self.mass == mass] = 0.0
        sign, distance, power = np.sign(log_ratio), np.abs(log_ratio), self.power
        if not power:
            return SignedLog(sign, np.log(distance))
        larger = np.maximum(power * log_masses, power * log_mass) + power * math.log(self.n)
        return SignedLog(sign, larger + np.log(-np.expm1(-abs(power) * distance) / abs(power)))
