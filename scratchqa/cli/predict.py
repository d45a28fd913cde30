"""`scratchqa predict`."""

from scratchqa.cli.data import Columns, Encoding
from scratchqa.cli.options import Data, Device, Folder, Layers, Split, load, read
from scratchqa.cli.printing import show


def predict(
    folder: Folder,
    data: Data,
    split: Split = None,
    layers: Layers = None,
    device: Device = "cpu",
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Print a line of JSON for each example, in order; or for a collection, a TREC run."""
    trained = load(folder, layers, device)
    examples = read(trained.model, data, split, columns, encoding)
    for line in trained.model.printed(examples, trained.threshold):
        show(line)
