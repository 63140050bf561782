"""`python -m popgeom`."""

from popgeom.cli import main

main()
