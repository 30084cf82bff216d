"""Objects that follow from the overlay, from other objects and from what is live. No I/O.

Each generator is a package, behind the protocol in `generator.py`. Loading, `render`, `observe` and the reviews ask
every generator in this table, and know none of them by name. Downgrades are apart from that, since they concern every
Subscription, whoever wrote it: see `downgrades.py`.
"""

from gen.generators.generator import Generator
from gen.generators.odlm import Odlm
from gen.generators.olm import Olm

GENERATORS: tuple[Generator, ...] = (Olm(), Odlm())
