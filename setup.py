"""Build the package, and compile each kernel once for every instruction set."""

import os
import platform
from pathlib import Path
from xml.etree import ElementTree

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

PACKAGE = "contour_localiser"
MANIFEST = ElementTree.parse("package.xml")
NODES = ["localiser", "tracker", "player"]
TEST = ["pytest>=7", "hypothesis", "pycocotools", "dask[distributed]", "playwright"]
DECLARATIONS = Path(PACKAGE, "kernels.pxd")
CHECKED = os.environ.get("CONTOUR_LOCALISER_CHECKED") == "1"

# Not -ffast-math: linking with it changes the floating-point mode of the whole process.
FLAGS = [
    "-O3",
    "-g0",
    "-fno-wrapv",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-signed-zeros",
    "-fassociative-math",
    "-ffinite-math-only",
    "-fsingle-precision-constant",
    "--param=unroll-jam-max-unroll=0",  # GCC would turn the scan into a scalar loop.
    "--param=vect-max-version-for-alias-checks=40",
]
VARIANTS = {"base": []}
if platform.machine() == "x86_64":
    VARIANTS["avx2"] = ["-mavx2", "-mfma"]


class BuildKernels(build_ext):
    """Translate the kernels with Cython, each under the name of its variant."""

    def build_extensions(self):
        from Cython.Build import cythonize

        for extension in self.extensions:
            staged = Path(self.build_temp, extension.name.rpartition(".")[2] + ".py")
            staged.parent.mkdir(parents=True, exist_ok=True)
            for source, copy in (
                (Path(extension.sources[0]), staged),
                (DECLARATIONS, staged.with_suffix(".pxd")),
            ):
                if not copy.exists() or copy.read_bytes() != source.read_bytes():
                    copy.write_bytes(source.read_bytes())
            directives = {
                "language_level": 3,
                "boundscheck": CHECKED,
                "wraparound": False,
                "initializedcheck": False,
                "cdivision": True,
            }
            [translated] = cythonize([str(staged)], compiler_directives=directives, quiet=True)
            extension.sources = translated.sources
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()


setup(
    name=PACKAGE,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    maintainer=MANIFEST.findtext("maintainer"),
    python_requires=">=3.10",
    packages=find_packages(include=[f"{PACKAGE}*"]),
    package_data={"": ["py.typed", "*.pxd", "*.json", "*.html"]},
    ext_modules=[
        Extension(
            ".".join([*source.parent.parts, f"{source.stem}_{variant}"]),
            [str(source)],
            extra_compile_args=FLAGS + flags,
        )
        for source in sorted(Path(PACKAGE).rglob("_*_kernel.py"))
        for variant, flags in VARIANTS.items()
    ],
    cmdclass={"build_ext": BuildKernels},
    zip_safe=False,
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        *(
            (f"share/{PACKAGE}/{folder}", sorted(map(str, Path(folder).glob("*.*"))))
            for folder in ("launch", "config", "examples")
        ),
    ],
    install_requires=[
        "numpy>=1.21",
        "scipy>=1.8",
        "opencv-python-headless>=4.5",
        "pillow>=9",
        "tqdm",
        "pyyaml",
        # Only bags and drawings need these, so a ROS workspace runs without them.
        "rosbags>=0.11",
        "mcap>=1.2.1",
        "zstandard",
        "svgelements>=1.9.6",
        "ezdxf>=1.1",
    ],
    extras_require={
        # For machines without ROS. Never install it where a ROS distribution is sourced.
        "ros": [
            "ros-rclpy[fastrtps]",
            "ros-sensor-msgs",
            "ros-geometry-msgs",
            "ros-visualization-msgs",
            "ros-diagnostic-msgs",
            "ros-std-srvs",
        ],
        "dask": ["dask[distributed]"],
        "test": TEST,
        "dev": [*TEST, "Cython", "setuptools", "ruff", "mypy", "import-linter", "matplotlib"],
    },
    entry_points={
        "console_scripts": [
            f"contour-localiser = {PACKAGE}.cli.main:main",
            *(f"{node} = {PACKAGE}.ros.{node}:main" for node in NODES),
        ]
    },
)
