# Publishes the site. This has not been run on GitHub. Choose "GitHub Actions" as the source of Pages.
name: pages
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
  pages: write
  id-token: write
concurrency: pages
jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install torch ".[docs]"
      - id: pages
        uses: actions/configure-pages@v5
      - run: sphinx-build -W -d doctrees -D html_baseurl=${{ steps.pages.outputs.base_url }}/ docs site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4
