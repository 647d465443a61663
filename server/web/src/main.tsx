import { render } from "preact";
import { takeTokenFromAddress } from "./api/client";
import { watchStatus } from "./api/status";
import { App } from "./app";
import { followTheme } from "./lib/theme";

takeTokenFromAddress();
followTheme();
watchStatus();
document.body.replaceChildren();
render(<App />, document.body);
