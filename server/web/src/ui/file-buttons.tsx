import { Download } from "lucide-preact";
import { save } from "../lib/files";
import { Button, CopyButton } from "./basics";

export function FileButtons({ name, text }: { name: string; text: string }) {
  return (
    <>
      <CopyButton text={text} />
      <Button icon={Download} onClick={() => save(name, text)}>
        Download
      </Button>
    </>
  );
}
