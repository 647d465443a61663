import { render } from "preact";
import { adoptToken } from "./api/client";
import { watchStatus } from "./api/status";
import { App } from "./app";
import { followTheme } from "./lib/theme";

adoptToken();
followTheme();
watchStatus();
document.body.replaceChildren();
render(<App />, document.body);
