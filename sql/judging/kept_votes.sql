-- One row per vote that machine labellers are judged by.
select item_id, annotator_id, label
from annotations
anti join left_out_annotators using (annotator_id)
