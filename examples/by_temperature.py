"""A streaming mapper: makes the city and the temperature the first two fields."""

import sys

for line in sys.stdin:
    city, day, degrees = line.rstrip("\n").split(",")
    print(city, degrees, day, sep="\t")
