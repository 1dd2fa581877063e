"""What the grader refuses a notebook, though Jupyter would allow it.

A refusal reaches the judge as one byte, so it cannot carry a hidden input. A notebook can claim a
refusal that never happened, but all that it gains is that a person looks.
"""

from enum import Enum


class Refusal(Enum):
    NETWORK = b"n"
    INSTALLING = b"p"
    FILE = b"f"
    SHARING = b"s"
    INPUT = b"i"
    DISK = b"d"
    KERNEL = b"k"
    OTHER = b"o"


# Each completes "It was refused ...".
WORDS = {
    Refusal.NETWORK: "the network",
    Refusal.INSTALLING: "the installation of a package",
    Refusal.FILE: "permission for a file or folder outside its own",
    Refusal.SHARING: "a socket or semaphore, as multiprocessing uses between processes",
    Refusal.INPUT: "keyboard input, since nobody is there to answer input()",
    Refusal.DISK: "disk space",
    Refusal.KERNEL: "a part of Jupyter's kernel that the grader does not have",
    Refusal.OTHER: "a system call that the sandbox does not allow",
}


def in_words(refusals: set[Refusal]) -> str:
    named = refusals - {Refusal.OTHER} or refusals
    return ", and ".join(words for refusal, words in WORDS.items() if refusal in named)
