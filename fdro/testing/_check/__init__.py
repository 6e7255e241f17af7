"""`check`: make inputs (families), call the routine, judge each answer, shrink and report."""
