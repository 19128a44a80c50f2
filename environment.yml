# pip installs the project, so conda users get the same pinned versions as everyone else.
name: ctr-study
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[lab]
