name: logitlab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - alembic>=1.13
  - charset-normalizer>=3.3
  - filelock>=3.13
  - hatchling>=1.27
  - hypothesis>=6.100
  - ipython>=8.20
  - ipywidgets>=8.1
  - jinja2>=3.1
  - jupyterlab>=4.2
  - matplotlib-base>=3.8
  - mypy>=1.11
  - nbclient>=0.10
  - nbformat>=5.10
  - nbgrader>=0.9.5,<0.10
  - nbval>=0.11
  - numpy>=2.0
  - openpyxl>=3.1
  - pillow>=10.1
  - psutil>=5.9
  - pytest>=8.2
  - pytest-xdist>=3.6
  - rich>=13.7
  - ruff>=0.8
  - scikit-learn>=1.5
  - scipy>=1.13
  - sqlalchemy>=2.0
  - statsmodels>=0.14
  - sympy>=1.13
  - tqdm>=4.66
  - typer>=0.15
  - pip
  # This brings what conda-forge lacks: Playwright for Python and the sandbox's two bindings.
  - pip:
      - -e .[test]
