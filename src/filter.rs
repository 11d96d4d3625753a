//! Filter expressions: `socket=1`, `pmm`, `read>5GB/s`.
