"""Stores trained weights as the product embeds them: in half precision."""

import sys

from safetensors.torch import load_file, save_file

if __name__ == "__main__":
    source, target = sys.argv[1:]
    save_file({name: values.half() for name, values in load_file(source).items()}, target)
