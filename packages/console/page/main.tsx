import "#ui/styles/index.css";
import { render } from "preact";
import { takeCredential } from "./api.ts";
import { watchQuestions } from "./approvals/waiting.ts";
import { Page } from "./page.tsx";
import { readRoute } from "./route.ts";
import "./styles/index.css";

// A new link for a tab that is already open changes only the fragment.
const arrive = (): Promise<void> => takeCredential().then(readRoute);
addEventListener("hashchange", arrive);

await arrive();
watchQuestions();
render(<Page />, document.getElementById("page")!);
