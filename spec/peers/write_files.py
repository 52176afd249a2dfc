"""Writes pictures with Pillow and a file with h5py, into spec/fixtures."""
import struct
import zlib

import h5py
import numpy as np
from PIL import Image

y, x = np.mgrid[:8, :16]
colours = Image.fromarray(np.dstack([16 * x, 32 * y, 255 - 16 * x]).astype("u1"))
folder = "spec/fixtures/images/"
colours.save(folder + "progressive.jpg", quality=95, subsampling=0, progressive=True)
colours.convert("CMYK").save(folder + "cmyk.jpg", quality=95)
colours.save(folder + "really_png.JPG", "PNG")
Image.fromarray(x % 2 == 1).save(folder + "one_bit.png")
indexed = Image.fromarray((x % 2).astype("u1"), "P")
indexed.putpalette([255, 0, 0, 0, 0, 255])
indexed.save(folder + "palette_alpha.png", transparency=0)


def png(name, width, height, depth, kind, rows):
    """Pillow writes neither 16-bit colour nor a header that lies."""
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"]
    with open(folder + name, "wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for chunk in chunks:
            file.write(struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)))


png("rgb16.png", 1, 1, 16, 2, b"\0" + struct.pack(">HHH", 1, 0x1234, 65535))
png("absurd.png", 2**31 - 1, 2**31 - 1, 8, 2, b"\0")
png("hollow.png", 16000, 16000, 8, 2, b"\0")

with h5py.File("spec/fixtures/h5py.h5", "w") as file:
    counted = np.arange(24).reshape(2, 3, 4)
    for code in "u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split():
        file["types/" + code] = counted.astype(">" + code)
    file.create_dataset("packed", data=counted.astype("f4"), compression="gzip", shuffle=True)
    file.update(flags=[True, False], scalar=2.5, hollow=np.zeros((2, 0)), name="é", words=np.array([b"a", b"bc"]))
    file["wide"] = np.array([2**32 - 1], "u4")
    file["ring/back"] = file.create_group("ring")
    file["bad/huge"], file["bad/complex"] = np.array([2**63], "u8"), np.ones(1, "c8")
    file.create_dataset("bad/vast", (2**30, 2**30), "f8", chunks=(1, 1))
