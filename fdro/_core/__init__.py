"""What every part of `fdro` uses: the types of array, warnings, and the check of memory."""
