"""Train a larger version of lesson 69's GPT on your own text, one character at a time.

    dezero-steps run examples/train_gpt.py book.txt --out book.npz
    dezero-steps run examples/train_gpt.py book.txt --load book.npz --steps 0 --prompt "It was"

The text is UTF-8, in any language. Its last tenth is held out. Ctrl+C stops early, and still saves.
"""

import argparse
import io
import sys
import tempfile
from itertools import count
from pathlib import Path

import dezero
import dezero.functions as F
import numpy as np

CONTEXT, SIZE, HEADS, DEPTH, BATCH = 64, 64, 4, 3, 16
MIN_CHARACTERS = 1000  # so that the held-out tenth fills a window
MAX_BYTES = 20 * 10**6
MAX_ALPHABET = 10_000  # each prediction scores every character in it


class CharacterGPT(dezero.GPT):
    """A GPT whose weights file also records which character each token stands for."""

    def __init__(self, alphabet: str) -> None:
        super().__init__(len(alphabet), CONTEXT, SIZE, HEADS, DEPTH)
        self.code_points = dezero.Parameter(np.array([ord(char) for char in alphabet]))

    @property
    def alphabet(self) -> str:
        return "".join(map(chr, self.code_points.data))

    def encode(self, text: str) -> np.ndarray:
        tokens = {char: token for token, char in enumerate(self.alphabet)}
        if unknown := sorted(set(text) - set(tokens)):
            raise ValueError(f"the model has no token for {''.join(unknown[:20])!r}")
        return np.fromiter(map(tokens.get, text), np.int32, len(text))

    def loss(self, ids: np.ndarray, starts: np.ndarray) -> dezero.Variable:
        """The mean loss over the windows that begin at `starts`."""
        at = starts.reshape(-1, 1) + np.arange(CONTEXT)
        return F.softmax_cross_entropy(self(ids[at]).reshape(at.size, -1), ids[at + 1].ravel())


def read_text(path: Path) -> str:
    """Read a text file, without any byte order mark, and with plain line ends."""
    with path.open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
    try:
        text = raw.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it again with that encoding") from None
    if "\0" in text:
        raise ValueError(f"{path} is not UTF-8 text: it holds zero bytes, as UTF-16 does")
    if not text.strip():
        raise ValueError(f"{path} is empty")
    if len(text) < MIN_CHARACTERS:
        raise ValueError(f"{path} is too short: {len(text)} characters, of {MIN_CHARACTERS} needed")
    if len(set(text)) > MAX_ALPHABET:
        raise ValueError(f"{path} has more than the limit of {MAX_ALPHABET} different characters")
    return text


def check_destination(out: Path, text_file: Path, overwrite: bool) -> None:
    """Find out now, and not after the training, whether the weights can be saved."""
    if out.exists():
        if out.samefile(text_file):
            raise ValueError(f"{out} is the text itself: choose another --out")
        if not out.is_file():
            raise ValueError(f"{out} is not an ordinary file: choose another --out")
        if not overwrite:
            raise ValueError(f"{out} exists already: choose another --out, or add --overwrite")
    try:
        tempfile.TemporaryFile(dir=out.resolve().parent).close()
    except OSError as error:
        raise ValueError(f"cannot write {out}: {error.strerror}") from error


def save(model: CharacterGPT, out: Path, overwrite: bool) -> None:
    """Save the weights. If a file has taken their name meanwhile, put them beside it."""
    if out.exists() and not overwrite:
        names = (out.with_stem(f"{out.stem}-{n}") for n in count(2))
        out = next(name for name in names if not name.exists())
    model.save_weights(out)
    print(f"Saved the weights in {out}")


def bigram_loss(seen: np.ndarray, held_out: np.ndarray, vocab_size: int) -> float:
    """The held-out loss of counting pairs, with 0.1 added to every count."""
    pairs = np.sort(seen[:-1] * vocab_size + seen[1:])  # a full table could have 10⁸ entries
    asked = held_out[:-1] * vocab_size + held_out[1:]
    counts = np.searchsorted(pairs, asked, "right") - np.searchsorted(pairs, asked, "left")
    totals = np.bincount(seen[:-1], minlength=vocab_size)[held_out[:-1]]
    return float(-np.log((counts + 0.1) / (totals + 0.1 * vocab_size)).mean())


def held_out_loss(model: CharacterGPT, ids: np.ndarray) -> float:
    """The loss on up to 16 batches of windows, spread evenly over the text."""
    batches = min(16, len(ids) // (BATCH * CONTEXT) + 1)
    starts = np.linspace(0, len(ids) - CONTEXT - 1, batches * BATCH, dtype=int)
    with dezero.no_grad():
        return float(np.mean([float(model.loss(ids, part)) for part in np.split(starts, batches)]))


def train(model: CharacterGPT, ids: np.ndarray, steps: int) -> None:
    seen, held_out = np.split(ids, [len(ids) * 9 // 10])
    baseline = bigram_loss(seen, held_out, len(model.alphabet))
    print(f"A bigram model has held-out loss {baseline:.3f}", flush=True)
    optimizer, recent = dezero.optimizers.Adam().setup(model), []
    for step in range(1, steps + 1):
        optimizer.lr = 0.008 * min(step / 50, 1 - (step - 1) / steps)
        loss = model.loss(seen, np.random.randint(len(seen) - CONTEXT, size=BATCH))
        model.cleargrads()
        loss.backward()
        optimizer.update()
        recent.append(float(loss))
        if step % 200 == 0 or step == steps:
            losses = f"{np.mean(recent):.3f}, held-out loss {held_out_loss(model, held_out):.3f}"
            print(f"step {step} of {steps}: training loss {losses}", flush=True)
            recent.clear()


def run(options: argparse.Namespace) -> None:
    text = read_text(options.text)
    if options.steps:
        check_destination(options.out, options.text, options.overwrite)
    np.random.seed(0)
    if options.load:
        saved = dezero.weights.read(options.load)
        if "code_points" not in saved:
            raise ValueError(f"{options.load} was not saved by this script")
        model = CharacterGPT("".join(map(chr, saved["code_points"])))
        model.load_weights(options.load)
    else:
        model = CharacterGPT("".join(sorted(set(text))))
    prompt = options.prompt or text[:20]
    ids, prompt_ids = model.encode(text), model.encode(prompt)
    print(f"{len(text):,} characters, {len(model.alphabet):,} tokens")

    if options.steps:
        try:
            train(model, ids, options.steps)
        except KeyboardInterrupt:
            print("Stopped early")
        save(model, options.out, options.overwrite)
    written = model.generate(prompt_ids, options.length, temperature=0.8)
    print(f"\n{prompt}{''.join(model.alphabet[token] for token in written)}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small GPT on a text file.")
    parser.add_argument("text", type=Path, help="a UTF-8 file, of 1,000 characters to 20 MB")
    parser.add_argument("--out", type=Path, default="gpt.npz", help="where to save (gpt.npz)")
    parser.add_argument("--overwrite", action="store_true", help="replace that file if it exists")
    parser.add_argument("--load", type=Path, help="start from weights that this script saved")
    parser.add_argument("--steps", type=int, default=2000, help="updates (2000); 0 only writes")
    parser.add_argument("--prompt", help="the text to continue (the start of the file)")
    parser.add_argument("--length", type=int, default=300, help="characters to write (300)")
    options = parser.parse_args()
    if options.steps < 0 or options.length < 0:
        parser.error("--steps and --length must be 0 or more")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the text's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run(options)
    except (OSError, ValueError) as error:
        raise SystemExit(f"Error: {error}") from error


if __name__ == "__main__":
    main()
