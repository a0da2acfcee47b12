"""Real data that ships with hullfit."""

from importlib.resources import as_file, files

from hullfit.data.data import Data


def schools() -> Data:
    """Return the 70 US primary school sites of Program Follow Through.

    The input is the number of teachers; the outputs are test scores in reading, maths and
    self-esteem. The context is the mothers' education, the families' occupation, parental visits
    and time spent on counselling. These are the roles of Daraio and Simar (2014).

    The data are from Charnes, Cooper and Rhodes (1981), "Evaluating program and managerial
    efficiency", Management Science 27(6), by way of the MIT-licensed dealib 1.0.0.

    >>> len(schools())
    70
    """
    with as_file(files(__package__) / "schools.csv") as path:
        return Data.read(
            path,
            inputs=["teachers"],
            outputs=["reading", "maths", "self_esteem"],
            context=["education", "occupation", "parental_visits", "counselling"],
            unit="school",
        )
