"""What every part of `fdro` uses: the types of array, and warnings."""
