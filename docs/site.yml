# The settings of Zensical. build_site.py copies this file to build/, so paths start there.
site_name: fdro
site_description: Distributionally robust optimisation with f-divergences
docs_dir: pages
site_dir: site
use_directory_urls: false  # so that the pages also open from a folder
extra_css: [site.css]

theme:
  font: false  # the site needs no network
  features: [content.code.copy, navigation.sections, navigation.footer]

validation:
  links: {not_found: warn, anchors: warn}

markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [..]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_unknown_params: false}
            extensions: [../docs/build_site.py:AsInHelp]
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_overloads: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - installing.md
  - tutorial.md
  - How to use it:
      - guide.md
      - fitting.md
      - intervals.md
      - certificates.md
      - command-line.md
      - streams.md
      - dask.md
      - pytorch.md
      - cvxpy.md
  - How to study it:
      - algorithm1.md
      - testing.md
      - proofs.md
      - prover.md
  - Explanation:
      - mathematics.md
      - lazy-engine.md
      - solvers.md
      - The proofs: report.html
      - errata.md
  - Measurements:
      - robustness.md
      - performance.md
      - experiments.md
      - verification.md
  - Reference:
      - reference/fdro.md
      - reference/fdro.cvxpy.md
      - reference/fdro.torch.md
      - reference/fdro.testing.md
      - reference/fast.md
      - reference/reference.md
      - reference/proofs_check.md
      - reference/proofs_check.sums.md
      - reference/proofs_check.regret.md
      - input-files.md
      - model-file.md
  - The project:
      - CHANGELOG.md
      - CONTRIBUTING.md
