import "@fontsource-variable/inter/index.css";
import "@fontsource-variable/jetbrains-mono/index.css";
import "#ui/styles/index.css";
import { render } from "preact";
import { arrive } from "./state/arrival.ts";
import "./styles/index.css";
import { guardButtons } from "./views/buttons.ts";
import { Page } from "./views/page.tsx";

guardButtons();
void arrive().then(() => render(<Page />, document.getElementById("page")!));
