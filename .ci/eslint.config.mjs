// .ci/scripts copies this beside the packages it installs, where the import resolves.
import js from "@eslint/js";

export default [js.configs.recommended, { rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" } }];
