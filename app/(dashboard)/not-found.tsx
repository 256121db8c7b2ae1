export { NotFoundState as default } from "@/app/_ui/not-found-state";
