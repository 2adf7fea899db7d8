# Builds, signs and publishes the release of a tag such as v1.2.3. SECURITY.md has users check for this file's name.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

defaults:
  run:
    shell: bash # with pipefail

jobs:
  # This job runs the project's code and its build tools, so it can neither sign nor publish.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@44694675825211faa026b3c33043df3e48a5fa00 # v6.0.0
        with:
          go-version: 1.26.x
          check-latest: true
          cache: false # another workflow could have written to it
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create -q -y -p "$RUNNER_TEMP/mamba" --override-channels -c conda-forge micromamba
          echo "$RUNNER_TEMP/mamba/bin" >>"$GITHUB_PATH"
      - run: .ci/tools release packaging
      - run: deploy/release "${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: release
          path: dist/*/*
          if-no-files-found: error
          retention-days: 1

  # This job checks out no code.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # the release
      packages: write # the image and the chart
      id-token: write # the certificate that signs
    env:
      IMAGE: ghcr.io/${{ github.repository }}
      CHARTS: ghcr.io/${{ github.repository_owner }}/charts
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: release
      - uses: sigstore/cosign-installer@faadad0cce49287aee09b3a48701e75088a2c6ad # v4.0.0
      - name: Find the version
        run: echo "VERSION=${GITHUB_REF_NAME#v}" >>"$GITHUB_ENV"
      - name: Sign the files, through their checksums
        run: |
          cd "$VERSION"
          sha256sum --check --strict checksums.txt
          cosign sign-blob --yes --bundle checksums.txt.sigstore.json checksums.txt
      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - name: Push and sign the images
        run: |
          skopeo copy --all --preserve-digests --digestfile image-digest \
            "oci-archive:$VERSION/gpu-exporter-$VERSION-images.tar" "docker://$IMAGE:$VERSION"
          cosign sign --yes --recursive "$IMAGE@$(cat image-digest)"
      - name: Push and sign the chart
        run: |
          helm push "$VERSION/gpu-exporter-$VERSION.tgz" "oci://$CHARTS" 2>&1 | tee pushed
          digest=$(sed -n 's/^Digest: //p' pushed)
          cosign sign --yes "$CHARTS/gpu-exporter@$digest"
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          gh release create "$GITHUB_REF_NAME" "$VERSION"/* --verify-tag --prerelease="$PRERELEASE" \
            --title "$VERSION" --notes "The image is \`$IMAGE:$VERSION@$(cat image-digest)\`. CHANGELOG.md has the changes."
