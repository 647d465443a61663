import { render } from "preact";
import { watchStatus } from "./api/status";
import { followToken, takeTokenFromAddress } from "./api/token";
import { App } from "./app";
import { ignoreRepeats } from "./lib/repeats";
import { followTheme } from "./lib/theme";

followTheme();
ignoreRepeats();
followToken();
takeTokenFromAddress().then(() => {
  watchStatus();
  document.body.replaceChildren();
  render(<App />, document.body);
});
