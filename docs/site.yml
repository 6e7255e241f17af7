# The settings of Zensical. build_site.py copies this file to build/, so paths start there.
site_name: fdro
site_description: Distributionally robust optimisation with f-divergences
docs_dir: pages
site_dir: site
use_directory_urls: false  # so that the pages also open from a folder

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
            extensions: [../docs/build_site.py:ComposedDocstrings]
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - tutorial.md
  - How to:
      - installing.md
      - guide.md
      - intervals.md
      - streams.md
      - certificates.md
      - command-line.md
      - input-files.md
      - model-file.md
      - dask.md
      - pytorch.md
      - cvxpy.md
      - algorithm1.md
      - testing.md
      - proofs.md
      - prover.md
  - Explanation:
      - The proofs: report.html
      - errata.md
      - mathematics.md
      - lazy-engine.md
      - fitting.md
      - verification.md
      - performance.md
      - experiments.md
      - robustness.md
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
  - CHANGELOG.md
  - CONTRIBUTING.md
