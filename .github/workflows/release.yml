name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: x86_64-apple-darwin }
          - { runner: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET"
      - run: cargo +1.95 build --locked --release --target "$TARGET"
      - name: Pack
        run: |
          folder="apx-$GITHUB_REF_NAME-$TARGET"
          mkdir "$folder"
          cp -R "target/$TARGET/release/apx" README.md LICENSE-MIT LICENSE-APACHE docs "$folder"
          tar czf "$folder.tar.gz" "$folder"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: apx-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum apx-*.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes apx-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
