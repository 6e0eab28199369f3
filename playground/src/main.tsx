import "@fontsource-variable/inter/index.css";
import "@fontsource-variable/jetbrains-mono/index.css";
import "#ui/styles/index.css";
import { render } from "preact";
import { arrive } from "./state/arrival.ts";
import "./styles/index.css";
import { Page } from "./views/page.tsx";

void arrive().then(() => render(<Page />, document.getElementById("page")!));
